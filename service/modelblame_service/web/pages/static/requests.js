// Requests take turns, so that no answer is overtaken by an older one.

const PATIENCE = 30_000;
/** The statuses with which a busy or restarting service, or its proxy, says "try again". */
const PASSING = [408, 429, 502, 503, 504];
let turn = Promise.resolve();

export const inTurn = (task) => (turn = turn.then(task).catch(reportError));

/** `lasting` is true when asking again would not help. `problem` is the service's own account. */
export class Failure extends Error {
  constructor(message, lasting = false, problem = {}) {
    super(message);
    Object.assign(this, { lasting, problem });
  }
}

export class SignedOut extends Failure {}

/** The answer's text. Anything but success is a Failure, in words for a person. */
export async function ask(url, fields) {
  let response, text;
  try {
    response = await fetch(url, {
      method: fields ? "POST" : "GET",
      body: fields && new URLSearchParams(fields),
      headers: { "X-Requested-With": "page" },
      redirect: "manual",
      signal: AbortSignal.timeout(PATIENCE),
    });
    text = await response.text();
  } catch {
    throw new Failure("The service did not answer.");
  }
  if (response.ok) return text;
  if (response.type === "opaqueredirect") throw new SignedOut("Your sign-in has ended.", true);
  const explained = response.headers.get("Content-Type")?.includes("problem+json");
  const problem = explained ? JSON.parse(text) : {};
  const why = problem.detail ?? `The service answered ${response.status}.`;
  throw new Failure(why, !PASSING.includes(response.status), problem);
}
