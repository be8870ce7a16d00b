package io.kerf.doctor;

import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The flags that stand in for the cluster, which the doctor never contacts. */
final class ClusterOptions {
    /** Providers add to the version, as in v1.34.3-eks-1. */
    private static final Pattern VERSION = Pattern.compile("v?1\\.(\\d{1,3})(?:\\.(\\d{1,3}))?(?:[-+].*)?");

    private static final int FIRST_WITH_DRA = 34;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command = CommandSpec.create();

    @Option(names = "--kubernetes", paramLabel = "VERSION", description = "The version to publish for.")
    private String version = "1.34";

    @Option(
            names = "--gates",
            paramLabel = "GATE,...",
            description = "The feature gates that are on: all, none, or names.")
    private String gates = "all";

    @Option(names = "--offers", paramLabel = "OFFER,...", description = "The chart's defaultClass.offers.")
    private String offers = "Whole,MIG";

    Assumptions assumptions(VendorNames vendorNames) {
        Matcher parts = VERSION.matcher(version);
        if (!parts.matches() || Integer.parseInt(parts.group(1)) < FIRST_WITH_DRA) {
            throw refusal("--kubernetes: \"%s\" is not a version from 1.34 on, such as 1.35.2".formatted(version));
        }
        int patch = parts.group(2) == null ? 0 : Integer.parseInt(parts.group(2));
        var assumptions = new Assumptions(
                new Features(Integer.parseInt(parts.group(1)), patch, gates()), words(offers), vendorNames);
        Optional<String> fault = assumptions.whyInvalid();
        if (fault.isPresent()) {
            throw refusal("--offers: " + fault.get());
        }
        return assumptions;
    }

    private Set<Gate> gates() {
        if (gates.equals("all")) {
            return EnumSet.allOf(Gate.class);
        }
        Set<Gate> chosen = EnumSet.noneOf(Gate.class);
        for (String name : gates.equals("none") ? List.<String>of() : words(gates)) {
            chosen.add(Stream.of(Gate.values())
                    .filter(gate -> gate.toString().equalsIgnoreCase(name))
                    .findFirst()
                    .orElseThrow(
                            () -> refusal("--gates: \"%s\" is none of %s".formatted(name, EnumSet.allOf(Gate.class)))));
        }
        return chosen;
    }

    private static List<String> words(String list) {
        return Stream.of(list.split(",", -1)).map(String::strip).toList();
    }

    private ParameterException refusal(String message) {
        return new ParameterException(command.commandLine(), message);
    }
}
