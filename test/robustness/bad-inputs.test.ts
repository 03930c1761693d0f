import { test } from 'vitest';
import { inputNames } from './lay-out';
import { survive } from './survive';

test.each(inputNames)('%s', (name) => void survive(name));
