package io.kerf.adapter.amd;

import static java.util.stream.Collectors.joining;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Fault;
import io.kerf.api.device.PciAddress;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Judges a GPU by its folder {@code ras}. The driver counts errors from the moment that it is loaded, so any count is a
 * fault, also one that was there before this process began.
 */
final class RasHealth {
    private static final String UNCORRECTABLE_ERROR = "UncorrectableError";

    /** Some drivers count the errors of an MI300 in files of the second kind. */
    private static final Pattern COUNTER = Pattern.compile("(\\w+)_err_count|aca_(\\w+)");

    private static final Pattern UNCORRECTABLE = Pattern.compile("^ue: (\\d{1,18})", Pattern.MULTILINE);
    private static final Pattern UNRETIRED = Pattern.compile("^(0x\\p{XDigit}+) : \\S+ : F", Pattern.MULTILINE);
    private static final String DURING_RESET = "Query currently inaccessible";

    private final Map<PciAddress, Map<String, Long>> told = new ConcurrentHashMap<>();

    /** The node stores these, so a count that starts again, or can no longer be read, heals nothing. */
    List<Fault> newFaults(PciAddress address, SysfsFolder gpu) throws IOException, AdapterException {
        SortedMap<String, Long> now = uncorrectableErrors(gpu);
        Map<String, Long> before = told.getOrDefault(address, Map.of());
        told.put(address, now);
        return now.keySet().stream()
                .filter(block -> now.getOrDefault(block, 0L) > before.getOrDefault(block, 0L))
                .map(block -> Fault.ofCard(UNCORRECTABLE_ERROR, "an uncorrectable error struck its block " + block))
                .toList();
    }

    void forget() {
        told.clear();
    }

    static Optional<Fault> presentFault(SysfsFolder gpu) throws IOException, AdapterException {
        String counts = uncorrectableErrors(gpu).entrySet().stream()
                .map(block -> "%d in %s".formatted(block.getValue(), block.getKey()))
                .collect(joining(", "));
        if (!counts.isEmpty()) {
            return Optional.of(Fault.ofCard(
                    UNCORRECTABLE_ERROR,
                    "amdgpu keeps its count of uncorrectable errors (%s) until it is reloaded".formatted(counts)));
        }
        return gpu.tryRead("ras/gpu_vram_bad_pages")
                .flatMap(pages -> UNRETIRED.matcher(pages).results().findFirst())
                .map(page -> Fault.ofCard(
                        "BadPageNotRetired",
                        "amdgpu could not retire the bad page %s of its memory".formatted(page.group(1))));
    }

    /** By block, without those that have none. A virtual function has files that it cannot read. */
    private static SortedMap<String, Long> uncorrectableErrors(SysfsFolder gpu) throws IOException, AdapterException {
        SortedMap<String, Long> errors = new TreeMap<>();
        SysfsFolder ras = gpu.folder("ras");
        for (String file : ras.names()) {
            Matcher counter = COUNTER.matcher(file);
            String text = counter.matches() ? ras.tryRead(file).orElse("") : "";
            if (text.equals(DURING_RESET)) {
                throw AmdgpuDriver.resetting();
            }
            Matcher count = UNCORRECTABLE.matcher(text);
            if (count.find() && Long.parseLong(count.group(1)) > 0) {
                String block = counter.group(counter.group(1) == null ? 2 : 1);
                errors.merge(block, Long.parseLong(count.group(1)), Math::max);
            }
        }
        return errors;
    }
}
