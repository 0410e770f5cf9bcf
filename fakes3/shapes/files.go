package shapes

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"

	"github.com/s3scan/s3scan/fakes3"
)

// goTree returns as many copies of the installed Go's files as make n keys.
func goTree(n int) (fakes3.Keys, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("shape gotree needs the go command: %w", err)
	}
	var files []string
	err = fs.WalkDir(os.DirFS(string(bytes.TrimSpace(root))), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("shape gotree: %w", err)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("shape gotree: no files in %q", bytes.TrimSpace(root))
	}
	return collect(n, func(i int) string {
		version := i / len(files)
		return fmt.Sprintf("releases/go1.%d.%d/%s", version/8, version%8, files[i%len(files)])
	}), nil
}
