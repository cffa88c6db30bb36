// The texts and stacks of the whole page.

const ownerNames = ["native", "framework", "library", "user"];

export class Names {
  #stored;
  #frames;

  constructor(stored) {
    this.#stored = stored;
    this.#frames = stored.functions.map((id, i) => {
      const [source, className] = stored.sources[i] || [];
      const name = className ? `${className}.${this.text(id)}` : this.text(id);
      const file = this.text(stored.files[i]);
      const place = stored.lines[i] ? `${file}:${stored.lines[i]}` : file;
      const text = file ? `${place} ${name}` : name;
      return {
        name,
        file,
        place,
        text,
        source,
        lowerCase: `${text}\n${source ?? ""}`.toLowerCase(),
        owner: ownerNames[stored.owners[i]],
      };
    });
  }

  text(id) {
    return this.#stored.texts[id];
  }

  /** Outermost first. */
  frames(stack) {
    const frames = [];
    for (let at = stack; at > 0; at -= this.#stored.callers[at]) {
      frames.push(this.#frames[this.#stored.frames[at]]);
    }
    return frames.reverse();
  }
}
