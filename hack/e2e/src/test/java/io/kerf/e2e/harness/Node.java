package io.kerf.e2e.harness;

import java.util.List;
import java.util.stream.Stream;

/** One of a cluster's machines. */
public final class Node {
    private final String name;

    Node(String name) {
        this.name = name;
    }

    public String name() {
        return name;
    }

    public Hardware hardware() {
        return new Hardware(this);
    }

    /** Runs a command on the node, and asserts that it succeeds. */
    public Result exec(String... command) {
        return tryExec("", List.of(command)).succeeded();
    }

    public Result tryExec(String input, List<String> command) {
        return Shell.run(commandLine(command), input, Cluster.COMMAND_LIMIT);
    }

    /** Returns when Kerf is ready again. The control plane goes down with node-1. */
    public void reboot() {
        Shell.run(Testbed.commandLine("reboot", List.of("--node", name)), "", Cluster.START_LIMIT)
                .succeeded();
    }

    /** Kills one of the node's programs, such as {@code kubelet}. It starts again by itself. */
    public void kill(String program) {
        exec("kill", "-KILL", exec("cat", "/run/" + program + ".pid").out().strip());
    }

    /** One line for each time the program has ended. */
    public List<String> exits(String program) {
        return exec("cat", "/var/log/exits.log").lines().stream()
                .filter(line -> line.startsWith(program + " "))
                .toList();
    }

    List<String> commandLine(List<String> command) {
        return Testbed.commandLine(
                "exec",
                Stream.concat(Stream.of("--node", name), command.stream()).toList());
    }
}
