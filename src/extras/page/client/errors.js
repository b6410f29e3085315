// Errors. The server words them for agents, so the page rewords them for a person.

/** The server's error document. */
class Refusal extends Error {
  /** @param {ErrorDocument} error */
  constructor({ code, message, details }) {
    super(message);
    this.code = String(code);
    this.details = details ?? {};
  }

  isToolMissing() {
    return this.code === "-32602" || ["tools", "read_only"].includes(this.details.rule ?? "");
  }
}

class NoReply extends Error {}

/** What the page refuses by itself, before any call. Its message is already for a person. */
class InputError extends Error {}

const CHANGED = "The task has changed since you read it. Read what is new, and decide again.";
const BUSY = "The server is busy. Try again in a moment.";

/** @type {Record<string, string>} */
const MESSAGE_BY_CODE = {
  adapter_auth_required: "You are no longer signed in.",
  adapter_busy: BUSY,
  adapter_conflict: "The task's state does not allow this now.",
  adapter_denied: "Your role may not do this.",
  adapter_invalid_arguments: "The server does not accept what was entered.",
  adapter_output_too_large: "This is too large to show.",
  adapter_tack_not_found: "The server cannot find tack, which keeps the board.",
  adapter_timeout: "The board took too long to answer.",
  claim_conflict: "An agent holds this task. Wait for it, or free the task first.",
  cycle: "These tasks would wait for each other.",
  invalid_transition: "The task's state does not allow this now.",
  locked: BUSY,
  not_found: "The board cannot be found.",
  stale_version: CHANGED,
  validation: "The board does not allow this.",
};

/** @type {Record<string, string>} */
const MESSAGE_BY_RULE = {
  audit: "The server cannot write its audit log, so nothing can change.",
  own_work: "This is your own work, so somebody else must review it.",
  pause: "The board is paused, so nothing can change.",
};

/** @param {Error} error */
function explain(error) {
  if (error instanceof NoReply) return "The server did not answer.";
  if (!(error instanceof Refusal)) return error.message;
  const { code, message, details } = error;
  const taskId = (/^Task (.+?) not found/.exec(message) ?? /(T-\d+)/.exec(message))?.[1];
  if (error.isToolMissing()) return "This connection does not allow that.";
  if (code === "not_found" && taskId) return `There is no task ${taskId}.`;
  if (code === "adapter_conflict" && details.seen) return CHANGED;
  if (details.max)
    return `The ${details.field} is too long: ${details.max} ${details.unit} at most.`;
  return (
    MESSAGE_BY_RULE[details.rule ?? ""] ?? MESSAGE_BY_CODE[code] ?? "The server could not do this."
  );
}

/** Whether a write that failed in this way may have been saved all the same. @param {Error} error */
function isOutcomeUnknown(error) {
  return error instanceof NoReply || (error instanceof Refusal && "outcome" in error.details);
}

/** Whether the banner about the lost connection tells of this failure, so that no other does. @param {Error} error */
function isToldByConnection(error) {
  return error instanceof NoReply && state.connection === "offline";
}
