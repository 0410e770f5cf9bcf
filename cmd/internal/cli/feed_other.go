//go:build !linux

package cli

import "os"

// holdsBytes cannot tell here, so nothing is held back.
func holdsBytes(*os.File) bool { return false }

// watched cannot tell here whether a file was read.
func watched(f feed) (feed, error) { return f, nil }
