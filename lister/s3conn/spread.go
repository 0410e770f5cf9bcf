package s3conn

import (
	"context"
	"net"
	"net/http/httptrace"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	// addressesFor is how long a name's addresses are used before it is looked up again.
	addressesFor = 10 * time.Second
	// slowestDial is the patience with one address of several.
	slowestDial = 3 * time.Second
)

// A spreader deals connections out over the addresses of a name, of which Go would take the first.
// It looks nothing up, but watches its dialer do so. One that goes elsewhere is thus left alone.
type spreader struct {
	next func(ctx context.Context, network, address string) (net.Conn, error)

	mu    sync.Mutex
	rings map[string]*ring // by host and port
}

type ring struct {
	addresses []netip.AddrPort
	turn      int
	learned   time.Time
}

// shunKey holds, in a request's context, the address on which its last try failed.
type shunKey struct{}

func (s *spreader) dial(ctx context.Context, network, name string) (net.Conn, error) {
	shunned, _ := ctx.Value(shunKey{}).(netip.AddrPort)
	for {
		address := s.pick(name, shunned)
		if !address.IsValid() {
			return s.learn(ctx, network, name)
		}
		brief, cancel := context.WithTimeout(ctx, slowestDial)
		conn, err := s.next(brief, network, address.String())
		if cancel(); err == nil || ctx.Err() != nil {
			return conn, err
		}
		s.drop(name, address)
	}
}

// pick returns the next address, or none if the name is to be looked up.
func (s *spreader) pick(name string, shunned netip.AddrPort) (none netip.AddrPort) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.rings[name]
	if r == nil || len(r.addresses) == 0 || len(r.addresses) == 1 && !shunned.IsValid() {
		return none
	}
	if time.Since(r.learned) > addressesFor && !shunned.IsValid() {
		r.learned = time.Now() // the others go on meanwhile
		return none
	}
	for range r.addresses {
		if r.turn++; r.addresses[r.turn%len(r.addresses)] != shunned {
			return r.addresses[r.turn%len(r.addresses)]
		}
	}
	return none
}

func (s *spreader) drop(name string, address netip.AddrPort) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.rings[name]
	r.addresses = slices.DeleteFunc(r.addresses, func(a netip.AddrPort) bool { return a == address })
}

// learn dials a name, and notes its addresses of the family that answered.
func (s *spreader) learn(ctx context.Context, network, name string) (net.Conn, error) {
	var asked string
	var found []net.IPAddr
	locked := func(f func()) { s.mu.Lock(); defer s.mu.Unlock(); f() }
	conn, err := s.next(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		DNSStart: func(info httptrace.DNSStartInfo) { locked(func() { asked = info.Host }) },
		DNSDone:  func(info httptrace.DNSDoneInfo) { locked(func() { found = slices.Clone(info.Addrs) }) },
	}), network, name)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	peer, r := peerOf(conn), &ring{learned: time.Now()}
	if _, port, _ := net.SplitHostPort(peer.String()); net.JoinHostPort(asked, port) != name {
		return conn, nil
	}
	for _, ip := range found {
		if a, _ := netip.AddrFromSlice(ip.IP); a.Unmap().Is4() == peer.Addr().Is4() {
			r.addresses = append(r.addresses, netip.AddrPortFrom(a.Unmap().WithZone(ip.Zone), peer.Port()))
		}
	}
	if r.turn = slices.Index(r.addresses, peer); r.turn >= 0 {
		s.rings[name] = r
	}
	return conn, nil
}

// hasOther reports whether an address is one of several of a name.
func (s *spreader) hasOther(address netip.AddrPort) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.rings {
		if len(r.addresses) > 1 && slices.Contains(r.addresses, address) {
			return true
		}
	}
	return false
}

func peerOf(conn net.Conn) (none netip.AddrPort) {
	if conn == nil {
		return none
	}
	tcp, _ := conn.RemoteAddr().(*net.TCPAddr)
	return netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap(), tcp.AddrPort().Port())
}
