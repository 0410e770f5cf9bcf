package store

import "testing"

// Each text that a page outgrows stays in memory with it, so all of them count.
func TestAPageOfLongKeysHoldsLittleMoreThanThem(t *testing.T) {
	for _, length := range []int{100, 300, 1024} {
		m, key, held := new(Memory), make([]byte, length), 0
		for range 1000 {
			before := cap(m.text)
			if m.entries = append(m.entries, Entry{Key: m.Keep(key)}); cap(m.text) != before {
				held += cap(m.text)
			}
		}
		if most := 1200*length + 128<<10; held > most {
			t.Errorf("%d bytes for keys of %d, want at most %d", held, length, most)
		}
	}
}
