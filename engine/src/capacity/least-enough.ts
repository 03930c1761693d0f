/**
 * The least whole number above `tooFew` that is enough, given that `enough` is. Most limits count tasks, so the
 * answer is usually `likely`, which is tried first. Once `shouldStop`, it gives the least found so far.
 */
export function leastEnough(
  { tooFew, enough, likely }: { tooFew: number; enough: number; likely: number },
  isEnough: (size: number) => boolean,
  shouldStop: () => boolean = () => false,
): number {
  const guesses = [likely, likely - 1];
  while (enough - tooFew > 1 && !shouldStop()) {
    const guess = guesses.shift() ?? Math.floor((tooFew + enough) / 2);
    if (guess <= tooFew || guess >= enough) continue;
    if (isEnough(guess)) enough = guess;
    else tooFew = guess;
  }
  return enough;
}
