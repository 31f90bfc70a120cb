export const intended = [];
