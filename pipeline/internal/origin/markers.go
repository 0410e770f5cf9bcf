package origin

import (
	"context"
	"crypto/sha256"
	"strings"
	"sync"

	"github.com/s3scan/s3scan/lister"
)

// markers holds the folders in which a pass has come across Demand.Marker, in 16 bytes each.
type markers struct {
	name string
	mu   sync.Mutex
	seen map[[16]byte]bool
}

func markerID(bucket, key string) [16]byte {
	sum := sha256.Sum256([]byte(bucket + "\x00" + key))
	return [16]byte(sum[:])
}

func (m *markers) see(bucket, key string) {
	if folder, ok := strings.CutSuffix(key, m.name); !ok || m.name == "" || folder != "" && !strings.HasSuffix(folder, "/") {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.seen == nil {
		m.seen = map[[16]byte]bool{}
	}
	m.seen[markerID(bucket, key)] = true
}

func (m *markers) unseen(bucket string, folders []string) (unseen []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, folder := range folders {
		if !m.seen[markerID(bucket, folder+m.name)] {
			unseen = append(unseen, folder)
		}
	}
	return unseen
}

func (r *reading) Unmarked(_ context.Context, bucket string, folders []string) ([]string, error) {
	unseen := r.markers.unseen(bucket, folders)
	for _, folder := range unseen {
		if err := r.Overlooks(bucket, folder+r.markers.name); err != nil {
			return unseen, err
		}
	}
	return unseen, nil
}

// Unmarked asks for the markers that it has not seen, since the pattern may have led it past them.
func (r *listing) Unmarked(ctx context.Context, bucket string, folders []string) ([]string, error) {
	var jobs []lister.Job
	for _, folder := range r.markers.unseen(bucket, folders) {
		jobs = append(jobs, lister.Job{Bucket: bucket, Root: folder, Work: lister.Under(folder + r.markers.name)})
	}
	if jobs == nil {
		return nil, nil
	}
	err := r.lister.Run(ctx, jobs, func(page lister.Page) error {
		for i := range page.Objects {
			r.markers.see(bucket, page.Objects[i].Key)
		}
		return nil
	})
	return r.markers.unseen(bucket, folders), err
}
