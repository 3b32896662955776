//go:build !go1.27

package rtype

// mapWords is the size of what abi.MapType adds to the header.
const mapWords = 8
