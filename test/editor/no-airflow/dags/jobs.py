# Not an airflow project, although the folder has the usual name.
import graphlib

order = graphlib.TopologicalSorter({"load": {"extract"}}).static_order()
