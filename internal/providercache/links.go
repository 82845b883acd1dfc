package providercache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// refuseLinkedParents fails if a symbolic link below the cache's own folder
// would lead a package elsewhere. The cache's folder may itself be a link.
func (d *Dir) refuseLinkedParents(packageDir string) error {
	rel, err := filepath.Rel(d.baseDir, packageDir)
	if err != nil {
		return err
	}
	for rel = filepath.Dir(rel); rel != "."; rel = filepath.Dir(rel) {
		parent := filepath.Join(d.baseDir, rel)
		if info, err := os.Lstat(parent); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a symbolic link, so the provider would be installed outside %s; remove the link and try again", parent, d.baseDir)
		}
	}
	return nil
}

// removeLinks removes the package's folder if it is a link, and any link inside
// it, so that unpacking writes through none. Such a link is no error: an install
// from a shared cache or a local mirror leaves one.
func removeLinks(packageDir string) error {
	return filepath.WalkDir(packageDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			err = os.Remove(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}
