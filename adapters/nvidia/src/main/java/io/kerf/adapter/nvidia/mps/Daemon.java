package io.kerf.adapter.nvidia.mps;

import io.kerf.adapter.nvidia.mps.DaemonState.Waiter;
import io.kerf.adapter.nvidia.process.Program;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One run of {@code nvidia-cuda-mps-control}, with the multi-user server if its driver has that. */
final class Daemon implements AutoCloseable {
    private static final Duration COMMAND_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration SERVER_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(2);

    /** As the newest drivers spell it, and as 555 does. Earlier ones have neither. */
    private static final List<String> MULTI_USER_OPTIONS = List.of("-M", "-multiuser-server");

    /** The exit status for an unknown option. What it prints then differs by driver, and never names the option. */
    private static final int REFUSED = 1;

    private final Program control;
    private final LogFile log;
    private final DaemonState state;
    private final boolean multiUser;
    private final Process process;
    private List<ProcessHandle> servers = List.of();

    private Daemon(Program program, DaemonFolder folder, Optional<String> multiUserOption) throws IOException {
        control = program.with("CUDA_MPS_PIPE_DIRECTORY", folder.pipes()).with("CUDA_MPS_LOG_DIRECTORY", folder.logs());
        log = new LogFile(folder.logs().resolve("control.log"));
        state = new DaemonState((int) Files.getAttribute(Path.of("/proc/self"), "unix:uid"));
        multiUser = multiUserOption.isPresent();
        ProcessBuilder command = multiUser ? control.command("-f", multiUserOption.get()) : forAnyUser(control, folder);
        // With -f the lines of the server go there too.
        process = command.redirectOutput(Redirect.appendTo(log.path().toFile())).start();
        process.getOutputStream().close();
    }

    /**
     * Such a daemon runs each server under its client's uid, which cannot pass the folder that keeps the host's users
     * out. So the server starts beyond that, and has relative paths.
     */
    private static ProcessBuilder forAnyUser(Program control, DaemonFolder folder) throws IOException {
        folder.openToServers();
        return control.with("CUDA_MPS_PIPE_DIRECTORY", folder.path().relativize(folder.pipes()))
                .with("LD_LIBRARY_PATH", folder.path().relativize(folder.libraries()))
                .command("-f")
                .directory(folder.path().toFile());
    }

    /** Returns once the daemon takes commands. */
    static Daemon start(Program program, DaemonFolder folder) throws IOException {
        for (String option : MULTI_USER_OPTIONS) {
            Daemon daemon = new Daemon(program, folder, Optional.of(option));
            try {
                return daemon.awaitListening();
            } catch (MpsException e) {
                if (daemon.isAlive() || daemon.process.exitValue() != REFUSED) {
                    throw e;
                }
            }
        }
        return new Daemon(program, folder, Optional.empty()).awaitListening();
    }

    private Daemon awaitListening() throws IOException {
        try {
            PollTimer patience = new PollTimer(COMMAND_TIMEOUT);
            while (!listens()) {
                if (!isAlive() || !patience.lasts()) {
                    throw new MpsException("the MPS control daemon does not start: " + lastWords());
                }
            }
            return this;
        } catch (IOException e) {
            kill();
            throw e;
        }
    }

    boolean isMultiUser() {
        return multiUser;
    }

    boolean isAlive() {
        return process.isAlive();
    }

    boolean listens() throws IOException {
        return isAlive() && send("get_server_list", COMMAND_TIMEOUT).status() == 0;
    }

    /**
     * A daemon answers even if no server can run, and only its first client would find out. The server stays, so that
     * no process outside MPS takes an exclusive GPU first. While it has no client, the daemon replaces it at once for
     * one of another uid.
     */
    void proveServer() throws IOException {
        log.read(state::accept);
        var _ = state.takeFailure();
        boolean asked = false;
        String status;
        PollTimer patience = new PollTimer(SERVER_TIMEOUT);
        do {
            Optional<String> listed = server();
            status = listed.isPresent() ? ask("get_server_status " + listed.get()) : "";
            watch();
            // One that fails to start has this status too, for the moment before the log has its cause.
            if (status.contains("FAULT") && state.hasReadyServer()) {
                throw new MpsException("the MPS server met a GPU fault, and admits nobody until its clients end");
            }
            if (status.contains("ACTIVE") || state.hasReadyServer()) {
                return;
            }
            if (!asked && listed.isEmpty() && !state.hasServer()) {
                // For any other uid it would queue behind the server that a returning client has just asked for.
                send("start_server -uid " + state.lastServedUid(), SERVER_TIMEOUT);
                asked = true;
            }
        } while (isAlive() && patience.lasts());
        throw new MpsException(
                isAlive()
                        ? "the MPS server is not ready after %d s; its status is %s"
                                .formatted(SERVER_TIMEOUT.toSeconds(), Program.quote(status))
                        : "the MPS control daemon ended while its server started: " + lastWords());
    }

    /** Notes the servers, which cannot be found once the daemon has died, and throws if one has failed to start. */
    void watch() throws IOException {
        if (isAlive() && servers.stream().noneMatch(ProcessHandle::isAlive)) {
            servers = process.descendants().toList();
        }
        log.read(state::accept);
        Optional<String> failure = state.takeFailure();
        if (failure.isPresent()) {
            throw new MpsException(failure.get());
        }
    }

    /** As of the last {@link #watch}. */
    List<Waiter> waiters() {
        return state.waiters(pid -> !multiUser && ProcessHandle.of(pid).isPresent());
    }

    String lastWords() throws IOException {
        boolean alive = isAlive();
        log.read(state::accept);
        return (alive ? "" : "exit status %d; ".formatted(process.exitValue()))
                + (state.lastLine().isEmpty()
                        ? "control.log is empty"
                        : "control.log says " + Program.quote(state.lastLine()));
    }

    /** Returns when daemon and server have let go of the device, whatever clients they had. */
    @Override
    public void close() throws IOException {
        try {
            if (isAlive()) {
                servers = Stream.concat(servers.stream(), process.descendants()).toList();
                send("quit -t 1", COMMAND_TIMEOUT);
            }
        } catch (IOException _) {
            // It is killed instead.
        }
        kill();
    }

    private void kill() throws IOException {
        process.destroyForcibly();
        servers.forEach(ProcessHandle::destroyForcibly);
        PollTimer patience = new PollTimer(EXIT_TIMEOUT);
        boolean waiting = true;
        while (waiting && (isAlive() || servers.stream().anyMatch(ProcessHandle::isAlive))) {
            waiting = patience.lasts();
        }
    }

    /** A tenant may have replaced the socket, so nothing but digits is taken from the answer. */
    private Optional<String> server() throws IOException {
        return ask("get_server_list")
                .lines()
                .map(String::strip)
                .filter(line -> line.matches("[0-9]{1,10}"))
                .findFirst();
    }

    private String ask(String command) throws IOException {
        return send(command, COMMAND_TIMEOUT).output();
    }

    private Program.Result send(String command, Duration timeout) throws IOException {
        return control.run(timeout, command + "\n");
    }
}
