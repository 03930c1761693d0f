/** A binary search. Unlike `countLeadingItems` it calls no function, which matters where it runs millions of times. */
export function countValuesAtMost(ascending: readonly number[], limit: number): number {
  let low = 0;
  for (let high = ascending.length; low < high;) {
    const middle = (low + high) >> 1;
    if ((ascending[middle] as number) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
