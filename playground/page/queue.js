// The compiler runs in a worker, so the page never waits for it, and it can be stopped at any point.
// Only the newest request is kept.
"use strict";

class CompileQueue {
  static PATIENCE_MS = 700;

  // `onResult` gets an answer or a failure, and whether a newer request is on its way.
  constructor(onResult, onSlow) {
    Object.assign(this, { onResult, onSlow });
    this.script = URL.createObjectURL(
      new Blob([`(${compilerWorker})()`], { type: "text/javascript" }),
    );
    this.restart();
  }

  restart() {
    this.worker?.terminate();
    this.worker = new Worker(this.script);
    this.worker.onmessage = ({ data }) => (data.isReady ? (this.isWarm = true) : this.finish(data));
    this.worker.onerror = (error) => this.finish({ failure: error.message, isFatal: true });
    this.running = this.isSlow = this.isWarm = false;
  }

  submit(request) {
    this.waiting = request;
    // If the worker is only slow to start, another would be no quicker.
    if (this.isSlow && this.isWarm) this.restart();
    if (!this.running) this.startNext();
  }

  stop() {
    this.waiting = null;
    this.finish({ isStopped: true });
  }

  startNext() {
    this.worker.postMessage(this.waiting);
    this.waiting = null;
    this.running = true;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.isSlow = true;
      this.onSlow();
      if (this.waiting) this.submit(this.waiting);
    }, CompileQueue.PATIENCE_MS);
  }

  finish(result) {
    clearTimeout(this.timer);
    this.running = this.isSlow = false;
    // After a failure, its memory cannot be trusted.
    if (!result.answer && !result.isFatal) this.restart();
    const isStale = Boolean(this.waiting);
    if (isStale) this.startNext();
    this.onResult(result, isStale);
  }
}
