// What `kiln view` wrote after the template. src/export/view gives the shapes.

/** @type {(id: string) => HTMLElement} */
const element = (id) => document.getElementById(id);

/** @type {() => any} */
const readContents = () => JSON.parse(element("contents").textContent);

/** @type {(number: number) => HTMLImageElement} */
function readImage(number) {
    const image = element(`blob-${number}`);
    if (!image.naturalWidth)
        throw new Error("One of the scene's images cannot be decoded.");
    return image;
}

/** @type {(number: number) => ArrayBuffer} */
function readBlob(number) {
    const text = atob(element(`blob-${number}`).textContent);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++)
        bytes[i] = text.charCodeAt(i);
    return bytes.buffer;
}
