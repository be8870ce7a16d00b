package io.kerf.e2e.harness;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The cluster, driven through {@code hack/cluster} alone. Where no node is named, node-1 is meant. */
public final class Cluster implements Kubectl, AutoCloseable {
    static final Duration COMMAND_LIMIT = Duration.ofMinutes(3);
    static final Duration START_LIMIT = Duration.ofMinutes(15);

    private final Node first = new Node("node-1");
    private final ApiProxy proxy = new ApiProxy(first);
    private boolean ours;
    private String arguments = "";
    private Result start;

    Cluster() {}

    /** A start that failed is not tried again for the next class. */
    void ensureUp(String wanted) {
        if (start == null || !arguments.equals(wanted)) {
            close();
            // Someone else's cluster makes the start fail, and must survive that.
            ours = tryExec("", List.of("true")).status() != 0;
            arguments = wanted;
            start = Shell.run(commandLine("up", List.of(wanted.split(" "))), "", START_LIMIT);
        }
        start.succeeded();
    }

    @Override
    public void close() {
        proxy.close();
        if (ours) {
            ours = false;
            Shell.run(commandLine("down", List.of()), "", COMMAND_LIMIT).succeeded();
        }
    }

    /** A node such as {@code node-2}, of a cluster that was started with {@code --nodes}. */
    public Node node(String name) {
        return new Node(name);
    }

    /** Runs a command, and asserts that it succeeds. */
    public Result exec(String... command) {
        return first.exec(command);
    }

    public Result tryExec(String input, List<String> command) {
        return first.tryExec(input, command);
    }

    @Override
    public Result tryKubectl(String input, List<String> arguments) {
        return tryExec(
                input, Stream.concat(Stream.of("kubectl"), arguments.stream()).toList());
    }

    @Override
    public JsonNode get(String kind, String name) {
        return api("default").get(kind, name).orElseGet(() -> Kubectl.super.get(kind, name));
    }

    @Override
    public List<JsonNode> list(String kind, String... flags) {
        return api("default").list(kind, flags).orElseGet(() -> Kubectl.super.list(kind, flags));
    }

    public void reboot() {
        first.reboot();
    }

    public void kill(String program) {
        first.kill(program);
    }

    public List<String> exits(String program) {
        return first.exits(program);
    }

    public Rest rest() {
        return new Rest(proxy);
    }

    /** The namespace that Kerf runs in. */
    public Namespace kerf() {
        return new Namespace(this, "kerf");
    }

    /** Waits until Kerf has made the DeviceClass, which comes after the GPUClass and the GPUs that it stands for. */
    public void awaitDeviceClass(String name) {
        Waiting.eventually(() -> get("deviceclass", name));
    }

    String diagnose() {
        Result result = tryExec("", List.of("hack/testbed/kerf", "diagnose"));
        return result.out() + result.err();
    }

    Api api(String namespace) {
        return new Api(proxy, namespace);
    }

    static List<String> commandLine(String action, List<String> arguments) {
        String script = Shell.CHECKOUT.resolve("hack/cluster").toString();
        return Stream.concat(Stream.of(script, action), arguments.stream()).toList();
    }
}
