// @ts-check
// Served under the names of the scripts that only version 1's voting page has. A page that was served just before a
// deploy asks for them just after it, and is sent to get the new page. It may have some of its other scripts already,
// and those load only if every name that they import is here.

setTimeout(() => location.reload(), 500 + Math.random() * 1000);

const nothing = () => {};
export {
  nothing as at, nothing as contradicts, nothing as hasEnded, nothing as including, nothing as joinPoll,
  nothing as kindOf, nothing as mayCast, nothing as moved, nothing as optionList, nothing as refusedWith,
};
