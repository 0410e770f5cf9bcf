package servers

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// Ceph starts a Ceph of one node, in memory, with its S3 gateway. It stops when the test ends.
// It runs no manager, and so no telemetry.
//
// The programs are Debian's radosgw, ceph-mon and ceph-osd, with what they need, unpacked by
// dpkg -x into ${XDG_CACHE_HOME:-$HOME/.cache}/s3scan/ceph. The script .ci/run does that.
func Ceph(t testing.TB) *Server {
	t.Helper()
	root := filepath.Join(cache(), "ceph")
	plugins, _ := filepath.Glob(root + "/usr/lib/*-linux-*/ceph") // the pattern is well-formed
	if len(plugins) == 0 {
		t.Fatalf("Ceph is missing: unpack Debian's packages into %s, as .ci/run does", root)
	}
	lib, ports := filepath.Dir(plugins[0]), needPorts(t, 2)
	address, monitor := "127.0.0.1:"+ports[0], "v2:127.0.0.1:"+ports[1]
	const cluster, disk = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"

	p := programAt(t, root+"/usr/bin/radosgw")
	p.folder("mon")
	p.folder("osd")
	p.env = append(p.env,
		"LD_LIBRARY_PATH="+strings.Join([]string{root + "/usr/lib", lib, plugins[0], root + "/lib/" + filepath.Base(lib)}, ":"),
		"PYTHONPATH="+root+"/usr/lib/python3/dist-packages",
		"CEPH_CONF="+p.write("ceph.conf", fmt.Sprintf(cephConfig, cluster, monitor, p.dir, lib, address)))
	tool := func(name string) *program { return p.beside(root + "/usr/bin/" + name) }

	tool("monmaptool").run("--create", "--fsid", cluster, "--addv", "a", "["+monitor+"]", p.path("monmap"))
	tool("ceph-mon").run("--mkfs", "-i", "a", "--monmap", p.path("monmap"))
	tool("ceph-mon").start("-f", "-i", "a", "--public-addr", monitor)
	p.beside("/usr/bin/python3").run(root+"/usr/bin/ceph", "osd", "new", disk)
	tool("ceph-osd").run("-i", "0", "--mkfs", "--osd-uuid", disk)
	tool("ceph-osd").start("-f", "-i", "0")
	tool("radosgw-admin").run("user", "create", "--uid", "test", "--display-name", "test", "--access-key", accessKey, "--secret", secretKey)
	p.start("-f")
	return p.serving(address)
}

const cephConfig = `[global]
fsid = %[1]s
mon host = %[2]s
public addr = 127.0.0.1
cluster addr = 127.0.0.1
ms bind msgr1 = false
# Without this the gateway hangs.
ms mon client mode = crc
auth cluster required = none
auth service required = none
auth client required = none
run dir = %[3]s
admin socket =
log file = %[3]s/log
mon cluster log file = %[3]s/cluster.log
crash dir = %[3]s/crash
plugin dir = %[4]s/ceph
erasure code dir = %[4]s/ceph/erasure-code
osd class dir = %[4]s/rados-classes
mon data = %[3]s/mon
mon data avail crit = 1
osd data = %[3]s/osd
osd objectstore = memstore
osd pool default size = 1
osd pool default pg num = 1
osd pool default pgp num = 1
osd crush chooseleaf type = 0
rgw frontends = beast endpoint=%[5]s
# The rest only saves time. Each pool that the gateway creates waits for some proposals.
paxos propose interval = 0.01
paxos min wait = 0.01
osd op num shards = 1
osd op num threads per shard = 1
osd enable op tracker = false
ms async op threads = 1
rgw thread pool size = 16
rgw enable gc threads = false
rgw enable lc threads = false
rgw run sync thread = false
debug ms = 0/0
debug osd = 0/0
debug objclass = 0/0
debug rgw = 0/0
`
