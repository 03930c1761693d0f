// Times as the command line and the panel both write them.

const twoDigits = (amount: number): string => String(amount).padStart(2, '0');

/** `1:05`, `2:00:00`, `3d 4:00:00`. */
export function clockText(seconds: number): string {
  const whole = Math.round(seconds);
  const [days, hours, minutes] = [
    Math.floor(whole / 86_400),
    Math.floor(whole / 3600) % 24,
    Math.floor(whole / 60) % 60,
  ];
  const rest = twoDigits(whole % 60);
  if (days > 0) return `${days}d ${hours}:${twoDigits(minutes)}:${rest}`;
  return hours > 0 ? `${hours}:${twoDigits(minutes)}:${rest}` : `${minutes}:${rest}`;
}

/** `45s`, `13m`, `1h 5m`: a length, which must not be mistaken for a time of day. */
export function spanText(seconds: number): string {
  const whole = Math.round(seconds);
  const parts = [
    `${Math.floor(whole / 86_400)}d`,
    `${Math.floor(whole / 3600) % 24}h`,
    `${Math.floor(whole / 60) % 60}m`,
    `${whole % 60}s`,
  ];
  return parts.filter((part) => !part.startsWith('0')).join(' ') || '0s';
}

/** `06:30`. Past the next midnight the hours count on. */
export function timeOfDay(seconds: number): string {
  return `${twoDigits(Math.floor(seconds / 3600))}:${twoDigits(Math.floor(seconds / 60) % 60)}`;
}
