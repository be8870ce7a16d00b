package io.kerf.node;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.kerf.api.adapter.Adapter;
import io.kerf.node.deviceplugin.DevicePluginSettings;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses NODE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.kerf.node");

    @Test
    void onlyMainKnowsAVendor() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(Main.class)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.kerf.adapter..", "io.kerf.nvml..", "com.sun.jna..")
                .check(NODE);
    }

    @Test
    void adapterCallsGoThroughTheLocksAndDeadlines() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.kerf.node", "io.kerf.node.adapters", "io.kerf.node.gpu")
                .and()
                .doNotBelongToAnyOf(DevicePluginSettings.class)
                .should()
                .dependOnClassesThat()
                .areAssignableTo(Adapter.class)
                .check(NODE);
    }

    @Test
    void theWireFormatStaysAtTheEdge() {
        noClasses()
                .that()
                .resideOutsideOfPackages(
                        "io.kerf.node.kubelet..", "io.kerf.node.dra", "io.kerf.node.deviceplugin", "io.kerf.node.host")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.grpc..", "io.kerf.node.kubelet.wire")
                .check(NODE);
    }

    /** Each package may use those in the rows below its own, and none beside it. */
    @Test
    void aPackageUsesOnlyTheLayersBelowIt() {
        List<List<String>> rows = List.of(
                List.of("dra", "deviceplugin", "mps", "adapters"),
                List.of("prepare", "layout", "labels", "status", "metrics", "guard"),
                List.of("state"),
                List.of("host"),
                List.of("gpu", "cluster", "kubelet", "nri"),
                List.of("checkpoint", "time"));
        var layers = layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("root")
                .definedBy("io.kerf.node")
                .whereLayer("root")
                .mayNotBeAccessedByAnyLayer();
        List<String> above = new ArrayList<>(List.of("root"));
        for (List<String> row : rows) {
            for (String name : row) {
                layers = layers.layer(name)
                        .definedBy("io.kerf.node.%s..".formatted(name))
                        .whereLayer(name)
                        .mayOnlyBeAccessedByLayers(above.toArray(String[]::new));
            }
            above.addAll(row);
        }
        layers.check(NODE);
    }

    @Test
    void aDecisionTouchesNoFileClientOrLog() throws ClassNotFoundException {
        for (String name : List.of(
                "prepare.PreparePlanner",
                "prepare.RepairAction",
                "dra.AllocationParser",
                "state.GpuStatusBuilder",
                "state.FaultHistory",
                "metrics.Attribution",
                "deviceplugin.DeviceList",
                "deviceplugin.PodMatcher",
                "deviceplugin.PreferredAllocation",
                "deviceplugin.MpsQueue",
                "deviceplugin.SharedMemoryCheck")) {
            // By the class, so that one which is renamed cannot drop out unnoticed.
            noClasses()
                    .that()
                    .belongToAnyOf(Class.forName("io.kerf.node." + name))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage("java.nio.file..", "io.fabric8.kubernetes.client..", "org.slf4j..")
                    .check(NODE);
        }
    }

    @Test
    void featuresFormNoCycle() {
        slices().matching("io.kerf.node.(*)..").should().beFreeOfCycles().check(NODE);
    }
}
