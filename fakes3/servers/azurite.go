package servers

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/s3scan/s3scan/fakes3"
)

// Azurite starts Microsoft's emulator of Blob Storage, with no containers. It stops when the test
// ends. The result is a value for AZURE_STORAGE_CONNECTION_STRING.
func Azurite(t testing.TB) (connection string) {
	t.Helper()
	executable, err := Find("azurite", "azurite-blob")
	if err != nil {
		t.Fatalf("Azurite is missing: install it with npm install --global --prefix %s/azurite azurite@3.37.0", cache())
	}
	const key = "YXp1cml0ZS1kdW1teS1rZXk="
	p, port := programAt(t, executable), needPorts(t, 1)[0]
	p.env = append(p.env, "AZURITE_ACCOUNTS="+fakes3.AzureAccount+":"+key,
		"PATH="+os.Getenv("PATH")+string(filepath.ListSeparator)+filepath.Join(cache(), "nodejs", "bin"))
	p.start("--disableTelemetry", "--inMemoryPersistence", "--silent", "--blobHost", "127.0.0.1", "--blobPort", port)
	p.await(func() error {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return "AccountName=" + fakes3.AzureAccount + ";AccountKey=" + key + ";BlobEndpoint=http://127.0.0.1:" + port + "/" + fakes3.AzureAccount
}
