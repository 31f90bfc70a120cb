/** The numbers from `first` up to but not including `end`. */
export const range = (first: number, end: number): number[] =>
  Array.from({ length: Math.max(end - first, 0) }, (_, i) => first + i);
