// <fim-picker>: a field that offers matches as one types, and takes only what is known.
// Its `find` gives the matches for some text, each with a `name`, and its `pick` takes one.

import { h, show } from "dom";

let made = 0;

customElements.define("fim-picker", class extends HTMLElement {
  static observedAttributes = ["label", "placeholder"];
  #id = `matches-${++made}`;
  #matches = [];
  #place = -1;
  #turn = 0;
  #list = h("ul", { id: this.#id, role: "listbox", hidden: "" });
  #field = h("input", {
    role: "combobox", maxlength: 200, autocomplete: "off", "aria-controls": this.#id, "aria-expanded": false,
    oninput: () => this.#offer(), onclick: () => this.#offer(), onblur: () => this.#close(), onkeydown: (event) => this.#press(event),
  });

  connectedCallback() {
    this.append(this.#field, this.#list);
  }

  attributeChangedCallback() {
    this.#field.ariaLabel = this.getAttribute("label");
    this.#field.placeholder = this.getAttribute("placeholder") ?? this.#field.ariaLabel;
  }

  async #offer() {
    const turn = ++this.#turn, text = this.#field.value;
    this.#place = -1;
    const { matches, fault } = await this.#lookUp(text);
    if (turn !== this.#turn) return;
    this.#matches = matches;
    this.#draw(fault);
  }

  #lookUp(text) {
    return this.find(text).then(
      (matches) => ({ matches, fault: !matches.length && `Not known: “${text}”` }),
      () => ({ matches: [], fault: "The server is not answering." }),
    );
  }

  #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter") this.#enter();
    else if (event.key === "Escape") this.#close();
    else if (step && !this.#matches.length) this.#offer();
    else if (step) {
      event.preventDefault();
      this.#place = Math.min(Math.max(this.#place + step, 0), this.#matches.length - 1);
      this.#draw();
    }
  }

  /** The field is free for the next word while this one is looked up. */
  async #enter() {
    const text = this.#field.value.trim();
    if (this.#place >= 0) return this.#take(this.#matches[this.#place]);
    if (!text) return;
    this.#field.value = "";
    this.#close();
    const { matches: [match], fault } = await this.#lookUp(text);
    if (match) return this.pick(match);
    this.#field.value ||= text;
    this.#draw(fault);
  }

  #take(match) {
    this.#field.value = "";
    this.#close();
    this.pick(match);
  }

  #close() {
    [this.#matches, this.#place] = [[], -1];
    this.#turn++;
    this.#draw();
  }

  #draw(fault) {
    const options = this.#matches.map((match, place) => h("li", {
      id: `${this.#id}-${place}`, role: "option", "aria-selected": place === this.#place,
      onmousedown: (event) => event.preventDefault(), onclick: () => this.#take(match),
    }, match.name));
    show(this.#list, fault ? h("li", { role: "alert" }, fault) : options);
    this.#list.hidden = !fault && !options.length;
    this.#field.ariaExpanded = !this.#list.hidden;
    this.#field.setAttribute("aria-activedescendant", options[this.#place]?.id ?? "");
  }
});
