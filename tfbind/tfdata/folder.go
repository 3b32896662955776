package tfdata

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/hook/caller"
	"github.com/tfrepl/tfrepl/tfbind/hook/notice"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

var imageExtensions = []string{".bmp", ".gif", ".jpeg", ".jpg", ".png"}

// ImageFolder gives the images of a folder that has a sub-folder for each class, as
// Keras's image_dataset_from_directory does. An element is a float32
// [height, width, 3] image from 0 to 255, resized bilinearly, and its class as an
// int64 index into the sorted names. All files are shuffled on each pass. The
// options are [InOrder], [Channels] and [Subset].
//
// The files are listed now, at any depth. Hidden ones are passed over, and a notice
// tells of any others that are left out.
func ImageFolder(dir string, height, width int, options ...Option) (images *Dataset, classes []string, err error) {
	const name = "ImageFolder"
	s := settingsOf(name, options, "InOrder", "Channels", "Subset")
	mustBeSize(name, height, width)
	mustBeChannels(name, s.channels)
	paths, labels, classes, err := listClasses(dir, s.from, s.to)
	if err != nil {
		return nil, nil, inFile(dir, err)
	}
	files := Rows(paths, labels)
	if !s.inOrder {
		files = files.Shuffle(len(paths))
	}
	load := func(path *tf.Tensor) *tf.Tensor {
		return Resize(DecodeImage(op("ReadFile", nil, path), s.channels), height, width)
	}
	return files.mapFiles(
		func(file []*tf.Tensor) []*tf.Tensor { return []*tf.Tensor{load(file[0]), file[1]} },
		func(path *tf.Tensor) { load(path) },
	), classes, nil
}

// listClasses returns of each class's images those between two fractions.
func listClasses(dir string, from, to float64) (paths []string, labels []int64, classes []string, err error) {
	// A later change of the working folder must not lose the files.
	full, err := filepath.Abs(dir)
	if err != nil {
		return nil, nil, nil, err
	}
	folders, others, err := listFolder(full)
	if err != nil {
		return nil, nil, nil, err
	}
	if len(folders) == 0 {
		return nil, nil, nil, errors.New("it has no sub-folders, want one for each class; tfdata.Files lists images without classes")
	}
	for label, folder := range folders {
		files, err := filesBelow(folder, nil)
		if err != nil {
			return nil, nil, nil, err
		}
		var images []string
		for _, path := range files {
			if slices.Contains(imageExtensions, strings.ToLower(filepath.Ext(path))) {
				images = append(images, path)
			} else {
				others = append(others, path)
			}
		}
		classes = append(classes, filepath.Base(folder))
		if len(images) == 0 {
			return nil, nil, nil, fmt.Errorf("the class %q has no file that ends in %s", classes[label], strings.Join(imageExtensions, ", "))
		}
		at := func(fraction float64) int { return int(math.Round(fraction * float64(len(images)))) }
		images = images[at(from):at(to)]
		paths, labels = append(paths, images...), append(labels, slices.Repeat([]int64{int64(label)}, len(images))...)
	}
	if len(paths) == 0 {
		return nil, nil, nil, fmt.Errorf("no image lies between the fractions %v and %v of its class", from, to)
	}
	if len(others) > 0 {
		notice.Give("ImageFolder left out %d of the files in %s, such as %s: it reads only those in a class's folder that end in %s",
			len(others), dir, strings.TrimPrefix(others[0], full+"/"), strings.Join(imageExtensions, ", "))
	}
	return paths, labels, classes, nil
}

// listFolder returns the sorted paths of what is not hidden. It follows links.
func listFolder(dir string) (folders, files []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		path, isFolder := filepath.Join(dir, e.Name()), e.IsDir()
		if e.Type()&os.ModeSymlink != 0 {
			target, err := os.Stat(path)
			isFolder = err == nil && target.IsDir()
		}
		switch {
		case strings.HasPrefix(e.Name(), "."):
		case isFolder:
			folders = append(folders, path)
		default:
			files = append(files, path)
		}
	}
	return folders, files, errors.Join(err, caller.Context().Err())
}

// filesBelow lists a folder that lies inside those above.
func filesBelow(dir string, above []os.FileInfo) ([]string, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(above, func(outer os.FileInfo) bool { return os.SameFile(outer, info) }) {
		return nil, fmt.Errorf("%s is a link to a folder that holds it", dir)
	}
	folders, files, err := listFolder(dir)
	for i := 0; i < len(folders) && err == nil; i++ {
		var more []string
		more, err = filesBelow(folders[i], append(above, info))
		files = append(files, more...)
	}
	return files, err
}
