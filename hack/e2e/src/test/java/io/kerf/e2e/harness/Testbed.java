package io.kerf.e2e.harness;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Starts and stops one cluster, and adds nodes to it, through {@code hack/cluster} alone. */
final class Testbed implements AutoCloseable {
    private final int number;
    private final String arguments;
    private final Timings timings;
    private final Node first;
    private final ApiProxy proxy;
    private final AtomicInteger nodes = new AtomicInteger();
    private boolean ours;
    private Result start;
    private Turns turns;

    /** {@code number} is its KERF_CLUSTER. */
    Testbed(int number, String arguments, Timings timings) {
        this.number = number;
        this.arguments = arguments;
        this.timings = timings;
        first = Node.firstOf(number);
        proxy = new ApiProxy(first);
    }

    int number() {
        return number;
    }

    /** A start that failed is not tried again for the next class. */
    synchronized Cluster ensureUp() {
        if (start == null) {
            long began = System.nanoTime();
            // Someone else's cluster makes the start fail, and must survive that.
            ours = first.tryExec("", List.of("true")).status() != 0;
            start = Shell.run(commandLine(number, "up", List.of(arguments.split(" "))), "", Cluster.START_LIMIT);
            timings.record(arguments, "hack/cluster up " + arguments, began);
        }
        start.succeeded();
        var cluster = new Cluster(proxy, first);
        if (turns == null) {
            List<String> names = cluster.names("nodes");
            nodes.set(names.size());
            turns = new Turns(names);
        }
        return cluster;
    }

    /** The turns on the nodes that the cluster started with. */
    synchronized Turns turns() {
        return turns;
    }

    Cluster addNode(String options) {
        Node node = first.sibling("node-" + nodes.incrementAndGet());
        List<String> words = List.of(("--node " + node.name() + " " + options).split(" "));
        Shell.run(commandLine(number, "add", words), "", Cluster.START_LIMIT).succeeded();
        return new Cluster(proxy, node);
    }

    @Override
    public synchronized void close() {
        proxy.close();
        if (ours) {
            ours = false;
            Shell.run(commandLine(number, "down", List.of()), "", Cluster.COMMAND_LIMIT)
                    .succeeded();
        }
    }

    static List<String> commandLine(int number, String action, List<String> arguments) {
        String script = Shell.CHECKOUT.resolve("hack/cluster").toString();
        return Stream.concat(Stream.of("env", "KERF_CLUSTER=" + number, script, action), arguments.stream())
                .toList();
    }
}
