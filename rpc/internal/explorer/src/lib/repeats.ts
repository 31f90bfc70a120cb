/**
 * Makes a double click on any button, or an Enter key that is held, act once. A busy state is not enough: the node
 * answers between two clicks, and the second would repeat the action, or hit a button that has moved under the pointer.
 * A button that is harmless to press many times says so with `data-repeats`.
 */
export function ignoreRepeats(): void {
  const ignore = (event: Event): void => {
    event.preventDefault();
    event.stopPropagation();
  };
  const onClick = (event: MouseEvent): void => {
    if (event.detail > 1 && (event.target as Element).closest("button:not([data-repeats])")) ignore(event);
  };
  addEventListener("click", onClick, { capture: true });
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), { capture: true });
}
