// Text fields: their limits, and the message that is typed for a task.

/** tack judges a text in the end. These let the page say so before anything is changed. */
const LIMITS = {
  title: { max: 200, unit: "characters" },
  description: { max: 65_536, unit: "bytes" },
  label: { max: 50, unit: "characters" },
  // A note holds 2,048 bytes, and the team's tools put a few words in front of the text.
  message: { max: 2000, unit: "bytes" },
};
const MAX_LABELS = 20;
const PRIORITIES = ["urgent", "high", "normal", "low"];

/** @param {keyof typeof LIMITS} name @param {string} text */
function measure(name, text) {
  const { max, unit } = LIMITS[name];
  const size = unit === "bytes" ? new Blob([text]).size : [...text.trim()].length;
  const usage = `${size.toLocaleString("en")} of ${max.toLocaleString("en")} ${unit}`;
  return { isTooLong: size > max, usage };
}

/** @param {keyof typeof LIMITS} name @param {string} text */
function checkLength(name, text) {
  const { isTooLong, usage } = measure(name, text);
  if (isTooLong) throw new InputError(`The ${name} is too long: ${usage}. Nothing was changed.`);
}

/** @param {{name: keyof typeof LIMITS, text: string}} props */
function Counter({ name, text }) {
  const { isTooLong, usage } = measure(name, text);
  return html`<small class=${isTooLong ? "hint red" : "hint"}>${usage}</small>`;
}

/** @param {{title: TextField, description: TextField}} props */
function TitleAndDescription({ title, description }) {
  return html`
    <div class="wide">
      <label>Title<input required ...${title} /></label>
      <${Counter} name="title" text=${title.value} />
    </div>
    <div class="wide">
      <label>Description<textarea rows="6" placeholder="The goal, and how to check it" ...${description} /></label>
      <${Counter} name="description" text=${description.value} />
    </div>`;
}

/** @param {{board?: string, id: string}} task */
function draftKey({ board = "", id }) {
  return `${board}/${id}`;
}

/** Under which the newest event is kept that the person had read when they left a draft. @param {{board?: string, id: string}} task */
function basisKey(task) {
  return `${draftKey(task)}/read`;
}

/**
 * A task's draft message, which its inbox row and its own view share. It remembers the question
 * that was open when it was begun, so that it is not sent as the answer to another by mistake.
 * @param {TaskRef} task @param {string} [question]
 */
function useMessage(task, question = "") {
  const draft = useDraft(draftKey(task));
  const writtenFor = useDraft(`${draftKey(task)}/question`);
  const confirm = () => writtenFor.set(question);
  /** @param {{target: HTMLInputElement}} event */
  const onInput = (event) => {
    if (!draft.value) confirm();
    draft.field.onInput(event);
  };
  const isOutdated = Boolean(draft.value && question && writtenFor.value !== question);
  return {
    ...draft,
    field: { value: draft.value, onInput },
    /** Throws unless it can be sent. */
    checked({ required = true } = {}) {
      if (required && !draft.value.trim()) throw new InputError("Write your message first.");
      checkLength("message", draft.value);
      return draft.value.trim() ? draft.value : undefined;
    },
    isOutdated,
    warning:
      isOutdated &&
      html`<div class="notice amber" role="alert">
        <p>You began this message before the question above was asked.
          ${writtenFor.value && html` The question then was: <q>${writtenFor.value}</q>`}</p>
        <${Button} act=${confirm}>Use it for the new question<//>
      </div>`,
  };
}
