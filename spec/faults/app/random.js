const { createHash } = require('node:crypto');

/** A stream of random choices that depends only on its name. */
function seededRandom(name) {
  let drawn = 0;
  const fraction = () => createHash('sha1').update(`${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (min, max) => min + Math.floor(fraction() * (max - min + 1));
  const shuffled = (items) =>
    items
      .map((item) => ({ item, place: fraction() }))
      .sort((a, b) => a.place - b.place)
      .map(({ item }) => item);
  return { between, shuffled, pick: (items) => items[between(0, items.length - 1)] };
}

module.exports = { seededRandom };
