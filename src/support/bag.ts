export interface BagItem {
  /** For the bag's own use. An item can be in one bag at a time. */
  bagIndex: number;
}

/**
 * An unordered collection. A Set would do, but the tables that it outgrows keep former members alive until a full
 * collection, which doubles a busy process's heap.
 */
export class Bag<Item extends BagItem> {
  private readonly items: Item[] = [];

  get size(): number {
    return this.items.length;
  }

  has(item: Item): boolean {
    return this.items[item.bagIndex] === item;
  }

  add(item: Item): void {
    item.bagIndex = this.items.push(item) - 1;
  }

  delete(item: Item): void {
    if (!this.has(item)) return;
    const last = this.items.pop()!;
    if (last !== item) this.items[(last.bagIndex = item.bagIndex)] = last;
  }

  toArray(): Item[] {
    return this.items.slice();
  }
}
