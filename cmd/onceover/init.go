package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/onceover-dev/onceover/cmd/onceover/internal/config"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "init", Short: "Write a commented " + config.DefaultPath + " to start from", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		file, err := os.OpenFile(config.DefaultPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			return errors.New(config.DefaultPath + " is already here: edit it, or move it away first")
		}
		if err != nil {
			return err
		}
		_, err = file.Write(config.Template())
		if err := errors.Join(err, file.Close()); err != nil {
			return errors.Join(err, os.Remove(config.DefaultPath))
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Fill in your command and topics, then run \"onceover check\".\n", config.DefaultPath)
		return err
	}
	return cmd
}
