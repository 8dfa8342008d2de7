// What the pages' scripts share.

export const byId = (id) => document.getElementById(id);
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const showFailure = (holder, text) => holder.replaceChildren(element("p", { className: "caution", role: "alert", textContent: text }));
