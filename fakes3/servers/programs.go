package servers

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// MinIO starts a MinIO that stops when the test ends.
func MinIO(t testing.TB) *Server {
	t.Helper()
	p := newProgram(t, "minio-server", "minio")
	address := "127.0.0.1:" + needPorts(t, 1)[0]
	p.env = append(p.env, "MINIO_ROOT_USER="+accessKey, "MINIO_ROOT_PASSWORD="+secretKey, "MINIO_UPDATE=off", "MINIO_BROWSER=off")
	p.start("server", "--quiet", "--address", address, "--certs-dir", p.path("certs"), p.path("data"))
	s := p.serving(address)
	s.minioData = p.path("data")
	return s
}

// Garage starts a Garage of one node that stops when the test ends.
func Garage(t testing.TB) *Server {
	t.Helper()
	p := newProgram(t, "garage", "garage")
	ports := needPorts(t, 2)
	config := p.write("garage.toml", fmt.Sprintf(`
metadata_dir = %q
data_dir = %q
db_engine = "lmdb"
replication_factor = 1
rpc_bind_addr = "127.0.0.1:%[3]s"
rpc_public_addr = "127.0.0.1:%[3]s"
rpc_secret = %q

[s3_api]
api_bind_addr = "127.0.0.1:%s"
s3_region = %q
`, p.path("meta"), p.path("data"), ports[0], secretKey, ports[1], region))
	p.env = append(p.env, "GARAGE_CONFIG_FILE="+config, "RUST_LOG=warn")
	p.start("server")

	node, _, _ := strings.Cut(p.run("node", "id", "--quiet"), "@")
	p.run("layout", "assign", "--zone", "test", "--capacity", "1G", node)
	p.run("layout", "apply", "--version", "1")
	p.run("key", "import", "--yes", "-n", "test", accessKey, secretKey)
	p.run("key", "allow", "--create-bucket", accessKey)
	return p.serving("127.0.0.1:" + ports[1])
}

// SeaweedFS starts a SeaweedFS, with its S3 gateway, that stops when the test ends.
func SeaweedFS(t testing.TB) *Server {
	t.Helper()
	p := newProgram(t, "seaweedfs", "weed")
	config := p.write("s3.json", fmt.Sprintf(`{"identities": [{"name": "test",
		"credentials": [{"accessKey": %q, "secretKey": %q}],
		"actions": ["Admin", "Read", "List", "Write"]}]}`, accessKey, secretKey))
	args := []string{
		"server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=" + p.dir,
		"-master.volumeSizeLimitMB=64", "-volume.max=200", "-master.peers=none",
		"-filer", "-filer.localSocket=" + p.path("filer.sock"),
		"-s3", "-s3.config=" + config, "-s3.localSocket=" + p.path("s3.sock"), "-s3.port.iceberg=0",
	}
	ports := needPorts(t, 8)
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+part+".port="+ports[2*i], "-"+part+".port.grpc="+ports[2*i+1])
		// No flag moves this socket, and a killed server leaves it behind.
		t.Cleanup(func() { _ = os.Remove("/tmp/seaweedfs-" + part + "-grpc-" + ports[2*i+1] + ".sock") })
	}
	p.start(args...)
	return p.serving("127.0.0.1:" + ports[0])
}

// VersityGW starts a versitygw over a folder, which stops when the test ends.
func VersityGW(t testing.TB) *Server {
	t.Helper()
	executable, err := Find("versitygw", "versitygw")
	if err != nil {
		t.Fatalf("versitygw is missing: install it with GOBIN=%s/versitygw/bin go install github.com/versity/versitygw/cmd/versitygw@v1.8.0", cache())
	}
	p := programAt(t, executable)
	address := "127.0.0.1:" + needPorts(t, 1)[0]
	p.start("--port", address, "--access", accessKey, "--secret", secretKey, "--region", region, "--quiet", "posix", p.folder("data"))
	return p.serving(address)
}

// Rclone starts "rclone serve s3" over a folder, which stops when the test ends. It says that it
// is AWS, and lists keys in the order of their times, so that it has to be filled by puts.
func Rclone(t testing.TB) *Server {
	t.Helper()
	p := newProgram(t, "rclone", "rclone")
	address := "127.0.0.1:" + needPorts(t, 1)[0]
	p.start("serve", "s3", "--addr", address, "--auth-key", accessKey+","+secretKey, p.folder("data"))
	return p.serving(address)
}

// serving waits until the program answers S3 requests at address.
func (p *program) serving(address string) *Server {
	p.t.Helper()
	s := &Server{URL: "http://" + address}
	client := s.Client()
	p.await(func() error {
		_, err := client.ListBuckets(p.t.Context(), nil, func(o *s3.Options) { o.RetryMaxAttempts = 1 })
		return err
	})
	return s
}
