package io.kerf.doctor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The versions and settings that the rest of a report is read by. */
final class SystemSection {
    private static final String NAME_KEY = "PRETTY_NAME=";

    private SystemSection() {}

    static void print(NodeFiles site, Report report) {
        report.section("System");
        report.field(
                "distribution",
                read(site, Path.of("/etc/os-release")).stream()
                        .flatMap(String::lines)
                        .filter(line -> line.startsWith(NAME_KEY))
                        .map(line -> line.substring(NAME_KEY.length()).replaceAll("[\"']", ""))
                        .findFirst()
                        .orElse("unknown"));
        report.field(
                "kernel",
                read(site, site.procRoot().resolve("sys/kernel/osrelease")).orElse("unknown") + " on "
                        + System.getProperty("os.arch"));
        report.field("Java", Runtime.version());
        report.field(
                "run as",
                isRoot() ? "root" : "a user; the runtime, Kerf's records and MIG partitions may answer only to root");
        report.field(
                "roots",
                "host %s, driver %s, proc %s, sys %s"
                        .formatted(site.hostRoot(), site.driverRoot(), site.procRoot(), site.sysRoot()));
        report.field("folders", "kubelet %s, CDI %s".formatted(site.kubeletDirectory(), site.cdiDirectory()));
    }

    private static Optional<String> read(NodeFiles site, Path file) {
        try {
            return site.host().read(file).map(String::strip);
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }

    private static boolean isRoot() {
        try {
            return Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0);
        } catch (IOException withoutProcfs) {
            return false;
        }
    }
}
