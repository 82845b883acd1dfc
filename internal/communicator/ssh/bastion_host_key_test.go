package ssh

import (
	"crypto/ed25519"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/crypto/ssh"
)

func TestBastionIsCheckedAgainstItsOwnKey(t *testing.T) {
	bastionKey, hostKey := newHostKey(t), newHostKey(t)
	host := serveSSH(t, hostKey, nil)
	bastion := serveSSH(t, bastionKey, host)
	public := func(key ssh.Signer) string { return string(ssh.MarshalAuthorizedKey(key.PublicKey())) }

	for name, test := range map[string]struct {
		bastionKey, hostKey string
		refused             bool
	}{
		"both right":            {public(bastionKey), public(hostKey), false},
		"only the bastion's":    {public(bastionKey), "", false},
		"wrong for the bastion": {public(hostKey), "", true},
		"wrong for the host":    {public(bastionKey), public(bastionKey), true},
		"host_key stands in":    {"", public(hostKey), true},
	} {
		t.Run(name, func(t *testing.T) {
			comm, err := New(cty.ObjectVal(map[string]cty.Value{
				"agent":            cty.False,
				"host":             cty.StringVal(host.IP.String()),
				"port":             cty.NumberIntVal(int64(host.Port)),
				"host_key":         cty.StringVal(test.hostKey),
				"bastion_host":     cty.StringVal(bastion.IP.String()),
				"bastion_port":     cty.NumberIntVal(int64(bastion.Port)),
				"bastion_host_key": cty.StringVal(test.bastionKey),
			}))
			if err != nil {
				t.Fatal(err)
			}
			err = comm.Connect(nil)
			defer func() { _ = comm.Disconnect() }()
			if test.refused != (err != nil) || (err != nil && !strings.Contains(err.Error(), "knownhosts:")) {
				t.Errorf("want refused for its key: %t, got: %v", test.refused, err)
			}
		})
	}
}

func newHostKey(t *testing.T) ssh.Signer {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	signer, err := ssh.NewSignerFromKey(private)
	if err != nil {
		t.Fatal(err)
	}
	return signer
}

// serveSSH runs a server on loopback that lets anyone in, and joins each channel to onward.
func serveSSH(t *testing.T, key ssh.Signer, onward *net.TCPAddr) *net.TCPAddr {
	t.Helper()
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(key)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				_, channels, requests, err := ssh.NewServerConn(conn, config)
				if err != nil {
					return // the client refused our key
				}
				go ssh.DiscardRequests(requests)
				for channel := range channels {
					go forwardChannel(channel, onward)
				}
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr)
}

func forwardChannel(request ssh.NewChannel, to *net.TCPAddr) {
	conn, err := net.DialTCP("tcp", nil, to)
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer conn.Close()
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	go func() { _, _ = io.Copy(channel, conn) }()
	_, _ = io.Copy(conn, channel)
}
