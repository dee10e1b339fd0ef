/**
 * Resolves once the page has neither changed nor scrolled for a few frames, or after a second if it never rests.
 * @returns {Promise<void>}
 */
// eslint-disable-next-line no-unused-vars -- Go passes this function to the page
function evidenceSettle() {
  return new Promise((resolve) => {
    let quietFrames = 0;
    const stir = () => { quietFrames = 0; };
    const changes = new MutationObserver(stir);
    const finish = () => {
      quietFrames = Infinity;
      changes.disconnect();
      removeEventListener('scroll', stir, true);
      clearTimeout(limit);
      resolve();
    };
    const limit = setTimeout(finish, 1000);
    const frame = () => (++quietFrames > 5 ? finish() : requestAnimationFrame(frame));
    changes.observe(document, { subtree: true, childList: true, characterData: true });
    addEventListener('scroll', stir, true);
    frame();
  });
}
