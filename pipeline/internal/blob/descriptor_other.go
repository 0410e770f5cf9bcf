//go:build !unix

package blob

import "os"

// openDescriptor returns nil: no path names a descriptor here.
func openDescriptor(string) (*os.File, error) { return nil, nil }
