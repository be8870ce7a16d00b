package io.kerf.api.host;

import io.kerf.cdi.ContainerEdits.DeviceNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A vendor's wrapper of runc, which gives a container the GPUs that a variable in its environment lists. It is plain data,
 * because the node has to judge each container even while the adapter is away.
 *
 * @param pciId the vendor's
 * @param program how the names of the wrapper's binaries begin
 * @param noDevices the item of the variable's list that asks for nothing, whatever the other items are
 * @param controlDevice what every process that uses a GPU holds open
 */
public record VendorRuntime(
        String pciId,
        String program,
        String variable,
        String noDevices,
        DeviceNode controlDevice,
        @Nullable ImpliedRequest impliedRequest,
        @Nullable OptOut optOut) {
    /** A container without the variable gets every GPU if it has the first of these variables, and not the second. */
    public record ImpliedRequest(String with, String without) {}

    /**
     * A top-level TOML setting that, if false, has the wrapper ignore the variable of an unprivileged container.
     *
     * @param file under {@code .config} beside the binary, or else under {@code /etc}
     */
    public record OptOut(String file, String setting) {}

    /** Whether a container with this environment gets anything. */
    public boolean requestsDevices(Map<String, String> environment) {
        String value = environment.get(variable);
        if (value == null) {
            return impliedRequest != null
                    && !environment.getOrDefault(impliedRequest.with(), "").isEmpty()
                    && environment.getOrDefault(impliedRequest.without(), "").isEmpty();
        }
        // With no white space stripped: what Go takes for that is not what Java does.
        List<String> devices =
                Stream.of(value.split(",")).filter(name -> !name.isEmpty()).toList();
        return !devices.isEmpty() && !devices.contains(noDevices);
    }

    /** Whether the host's binary at this path is the wrapper, and is set to obey an unprivileged container. */
    public boolean honoursVariable(Root host, Path binary) throws IOException {
        if (!String.valueOf(binary.getFileName()).startsWith(program)) {
            return false;
        }
        if (optOut == null) {
            return true;
        }
        // An operator installs a script that points the binary at a config beside it.
        Optional<String> own = host.read(binary.resolveSibling(".config").resolve(optOut.file()));
        Pattern off = Pattern.compile(Pattern.quote(optOut.setting()) + "\\s*=\\s*false\\s*(#.*)?");
        return (own.isPresent() ? own : host.read(Path.of("/etc", optOut.file())))
                .orElse("")
                .lines()
                .map(String::strip)
                .takeWhile(line -> !line.startsWith("["))
                .noneMatch(off.asMatchPredicate());
    }
}
