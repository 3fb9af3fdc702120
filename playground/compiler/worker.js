// The worker's own code, which follows Emscripten's and shares its scope.

const started = new Promise((resolve) => (Module.onRuntimeInitialized = resolve));
started.then(() => postMessage({ isReady: true }));

function answer({ request, card }) {
  if (card) FS.writeFile("card.json", card);
  const question = allocateUTF8(JSON.stringify(request));
  const reply = _playground_answer(question);
  _free(question);
  if (!reply) throw new RangeError("it ran out of memory");
  const text = UTF8ToString(reply);
  _free(reply);
  return JSON.parse(text);
}

onmessage = async ({ data }) => {
  await started;
  try {
    postMessage({ answer: answer(data) });
  } catch (error) {
    postMessage({ failure: String(error.message ?? error) });
  }
};
