package tfio

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/replace"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// maxDeflateRatio is the most that the deflate algorithm can compress.
const maxDeflateRatio = 1032

func readNPZ(path string) ([]entry, error) { return withFile(path, decodeNPZ) }

func decodeNPZ(f *io.SectionReader) ([]entry, error) {
	archive, err := zip.NewReader(f, f.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names never become paths here
		return nil, fmt.Errorf("cut short, corrupt or not a NumPy archive: %w", err)
	}
	var entries []entry
	left := uint64(f.Size())
	for _, member := range archive.File {
		if member.FileInfo().IsDir() || strings.HasPrefix(member.Name, "__MACOSX/") {
			continue
		}
		name := strings.TrimSuffix(member.Name, ".npy")
		most := member.CompressedSize64
		if member.Method != zip.Store {
			most *= maxDeflateRatio
		}
		if member.CompressedSize64 > left || member.UncompressedSize64 > most {
			return nil, fmt.Errorf("%q: corrupt: a header claims %d bytes, more than the archive can hold",
				name, max(member.UncompressedSize64, member.CompressedSize64))
		}
		left -= member.CompressedSize64
		t, err := decodeMember(member)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		entries = append(entries, entry{name, t})
	}
	return unpackNils(entries)
}

func decodeMember(member *zip.File) (*tf.Tensor, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	t, err := decodeNPY(r, int64(member.UncompressedSize64))
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(io.Discard, r) // the checksum is compared at the end of the member
	return t, err
}

func writeNPZ(path string, entries []entry) error {
	return replace.File(path, func(w io.Writer) error {
		archive := zip.NewWriter(w)
		for _, e := range packNils(entries) {
			member, err := archive.CreateHeader(&zip.FileHeader{Name: e.name + ".npy"})
			if err == nil {
				err = encodeNPY(member, e.tensor)
			}
			if err != nil {
				return fmt.Errorf("%q: %w", e.name, err)
			}
		}
		return archive.Close()
	})
}
