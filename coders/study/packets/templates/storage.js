"use strict";
// The packet, and what the browser keeps for it.

const packet = JSON.parse(document.getElementById("packet").textContent);

// Each unit has an entry of its own, so that nothing done in one tab can undo work on another unit.
const storage = {
  // Pages opened from disk may share one store.
  prefix: `calibrant/${packet.format}/${packet.id}/`,
  known: new Map(),
  unsaved: new Set(),
  get works() {
    return this.unsaved.size === 0;
  },
  get(key) {
    return this.known.get(key) ?? this.reread(key);
  },
  reread(key) {
    try {
      if (!this.unsaved.has(key)) this.known.set(key, JSON.parse(localStorage.getItem(this.prefix + key)) ?? {});
    } catch {
      this.known.set(key, this.known.get(key) ?? {});
    }
    return this.known.get(key);
  },
  update(key, changes) {
    this.known.set(key, { ...this.reread(key), ...changes });
    for (const pending of this.unsaved.add(key)) {
      try {
        localStorage.setItem(this.prefix + pending, JSON.stringify(this.known.get(pending)));
        this.unsaved.delete(pending);
      } catch {
        return;
      }
    }
  },
};
