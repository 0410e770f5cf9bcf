package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/s3scan/s3scan/lister/internal/store/xmlscan"
)

// A Restore says whether an archived object has a copy that can be read.
type Restore uint8

// The values of a Restore. An object that is not archived, or whose restore is under way, is NotRestored.
const (
	NotRestored Restore = iota
	Restored
	// RestoreUntold is for an object that may be archived, from a server that may have ignored the question.
	RestoreUntold
)

// onlineClasses are the storage classes whose objects are never restored.
var onlineClasses = []string{"", standardClass, "REDUCED_REDUNDANCY", "STANDARD_IA", "ONEZONE_IA", "GLACIER_IR", "EXPRESS_ONEZONE"}

// restoreStatus reads the element that parent started.
func (s *scanner) restoreStatus(parent xmlscan.Tag) (r Restore, _ error) {
	busy := false
	s.page.toldRestore = true
	err := s.Each(parent, func(tag xmlscan.Tag) error {
		text, err := s.Text(tag)
		switch name := string(tag.Local()); {
		case err != nil:
			return err
		case name == "RestoreExpiryDate" && len(text) > 0:
			r = Restored
		case name == "IsRestoreInProgress":
			if busy, err = strconv.ParseBool(string(text)); err != nil {
				return fmt.Errorf("IsRestoreInProgress is %.40q", text)
			}
		}
		return nil
	})
	if busy {
		return NotRestored, err
	}
	return r, err
}

// markUntold is for a page without any RestoreStatus, which a server that ignores the header also sends.
func markUntold(objects []Entry) {
	for i := range objects {
		if !slices.Contains(onlineClasses, objects[i].StorageClass) {
			objects[i].Restore = RestoreUntold
		}
	}
}

// restoreIn reads the x-amz-restore header of HeadObject.
func restoreIn(header string) Restore {
	if strings.Contains(header, `ongoing-request="false"`) {
		return Restored
	}
	return NotRestored
}
