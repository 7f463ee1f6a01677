// Reads the pixels of the PNGs that browsers make: 8 bits, RGB or RGBA, not interlaced.
import { inflateSync } from 'node:zlib'

function paeth(left, up, corner) {
  const [a, b, c] = [left, up, corner].map((value) => Math.abs(left + up - corner - value))
  return a <= b && a <= c ? left : b <= c ? up : corner
}

/** Gives the `width`, the `height`, and `count(red, green, blue)`: how many pixels have that colour. */
export function readPng(file) {
  const [width, height, step] = [file.readUInt32BE(16), file.readUInt32BE(20), file[25] === 6 ? 4 : 3]
  const chunks = []
  for (let at = 8; at < file.length; at += file.readUInt32BE(at) + 12) {
    if (file.toString('latin1', at + 4, at + 8) === 'IDAT') chunks.push(file.subarray(at + 8, at + 8 + file.readUInt32BE(at)))
  }
  const [filtered, stride] = [inflateSync(Buffer.concat(chunks)), width * step]
  const pixels = new Uint8Array(stride * height)
  for (let y = 0, at = 0; y < height; y++) {
    const filter = filtered[y * (stride + 1)]
    for (let x = 0; x < stride; x++, at++) {
      const [left, up, corner] = [x >= step ? pixels[at - step] : 0, y ? pixels[at - stride] : 0, x >= step && y ? pixels[at - stride - step] : 0]
      pixels[at] = filtered[at + y + 1] + (filter === 4 ? paeth(left, up, corner) : [0, left, up, (left + up) >> 1][filter])
    }
  }
  const count = (red, green, blue) => {
    let found = 0
    for (let at = 0; at < pixels.length; at += step) if (pixels[at] === red && pixels[at + 1] === green && pixels[at + 2] === blue) found++
    return found
  }
  return { width, height, count }
}
