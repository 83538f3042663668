package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// tree is the relay's processes. Each ends when its standard input does.
type tree struct {
	nodes  []*exec.Cmd
	stdins []io.Closer
}

// start starts every node, and returns a stream to the top one, once jobs have been down every path.
func (t *tree) start(ctx context.Context) (stream, error) {
	var middles []string
	for _, site := range mips {
		var leaves []string
		for range site {
			leaf, err := t.spawn("leaf", nil)
			if err != nil {
				return nil, err
			}
			leaves = append(leaves, leaf)
		}
		middle, err := t.spawn("middle", leaves)
		if err != nil {
			return nil, err
		}
		middles = append(middles, middle)
	}
	top, err := t.spawn("top", middles)
	if err != nil {
		return nil, err
	}
	s, err := dial(ctx, top)
	if err != nil {
		return nil, err
	}
	_, err = roundTrip(ctx, s, 10*len(t.nodes))
	return s, err
}

func (t *tree) spawn(tier string, children []string) (address string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	cmd := exec.Command(self, append([]string{"node", tier}, children...)...)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return "", err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	t.nodes, t.stdins = append(t.nodes, cmd), append(t.stdins, stdin)
	_, err = fmt.Fscanln(out, &address)
	return address, err
}

func (t *tree) stop() {
	for _, stdin := range t.stdins {
		_ = stdin.Close()
	}
	for _, cmd := range t.nodes {
		_ = cmd.Wait() // a failure has reached the client already
	}
}
