// The figures of words.py, for the scripts of the Thresholds page and the reviewer's page.

const number = (value) => value.toLocaleString("en-US");

function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share >= 0.9995 && share < 1) return ">99.9%";
  // Python rounds an exact half to the even digit, and toFixed rounds it up: 1 of 16 must be 6.2% in both.
  return `${(100 * share - ((100 * share) % 1 === 0.25 ? 0.01 : 0)).toFixed(1)}%`;
}
