package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"evidence/internal/lane"
)

func newReleaseCommand(a *app) *cobra.Command {
	return a.withLane(&cobra.Command{
		Use:   "release",
		Short: "End this folder's lane and keep its evidence",
		Long: `Finish the lane's running recordings, stop what up started and run the teardown hook.
It prints the paths of the recordings. The evidence folder stays for retention.lanes, 7 days by default.`,
		Example: `  evidence release
  evidence release --lane 3f9c`,
		Args: cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string, caller *lane.Caller) error {
		released, err := caller.Release(cmd.Context())
		if released == nil {
			return err
		}
		return errors.Join(err, a.emit(released, func() {
			a.printPaths(released.Saved)
			a.printNotes(released.Notes)
			a.notes.Printf("Released lane %s. Its evidence stays in %s\n", released.ID, released.EvidenceDir)
		}))
	})
}

func newListCommand(a *app) *cobra.Command {
	var all bool
	cmd := a.withLane(&cobra.Command{
		Use:   "list",
		Short: "List the files in the lane's evidence folder, also after a release",
		Example: `  evidence list
  evidence list --all`,
		Args: cobra.NoArgs,
	}, func(_ *cobra.Command, _ []string, caller *lane.Caller) error {
		paths, err := caller.List(all)
		if err != nil {
			return err
		}
		return a.emit(paths, func() {
			a.printPaths(paths)
			if len(paths) == 0 {
				a.notes.Printf("The evidence folder is empty.\n")
			}
		})
	})
	cmd.Flags().BoolVar(&all, "all", false, "add this folder's earlier lanes while one is up")
	return cmd
}
