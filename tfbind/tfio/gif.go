package tfio

import "bytes"

// isCutGIF reports a GIF that ends before its trailer. TensorFlow's decoder gives
// the frames that it has found by then, and no error.
func isCutGIF(file []byte) bool {
	const (
		screenFlags, firstBlock     = 10, 13
		extension, frame, frameSize = 0x21, 0x2c, 10
	)
	if !bytes.HasPrefix(file, []byte("GIF8")) || len(file) < firstBlock {
		return false
	}
	paletteSize := func(flags byte) int { return int(flags>>7) * 6 << (flags & 7) }
	for at := firstBlock + paletteSize(file[screenFlags]); at < len(file); at++ {
		switch {
		case file[at] == extension:
			at += 2 // and its label
		case file[at] != frame: // the trailer
			return false
		case at+frameSize > len(file):
			return true
		default:
			at += frameSize + paletteSize(file[at+frameSize-1]) + 1 // and its code size
		}
		// Data is in parts that start with their length, up to an empty one.
		for at < len(file) && file[at] != 0 {
			at += 1 + int(file[at])
		}
	}
	return true
}
