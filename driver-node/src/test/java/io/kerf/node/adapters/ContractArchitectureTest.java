package io.kerf.node.adapters;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

/** The layers below the node: the model, the contract and the adapters. This module is the first that sees them all. */
class ContractArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.kerf.api", "io.kerf.cdi", "io.kerf.contract", "io.kerf.nvml", "io.kerf.adapter");

    @Test
    void nothingThatAnAdapterNeedsKnowsKubernetes() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.fabric8..", "io.kerf.kube..", "io.kerf.node..")
                .check(CLASSES);
    }

    @Test
    void theModelHasNoInputOutputClockOrLog() {
        classes()
                .that()
                .resideInAnyPackage("io.kerf.api.state", "io.kerf.api.device")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "io.kerf.api.state",
                        "io.kerf.api.device",
                        "java.lang",
                        "java.lang.invoke",
                        "java.util..",
                        "org.jspecify..",
                        "com.fasterxml.jackson.annotation")
                .andShould()
                .onlyDependOnClassesThat(not(
                        belongToAnyOf(Thread.class, Process.class, ProcessBuilder.class, Runtime.class, System.class)))
                .check(CLASSES);
    }

    @Test
    void eachLayerUsesOnlyThoseBelowIt() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("cdi")
                .definedBy("io.kerf.cdi")
                .layer("api")
                .definedBy("io.kerf.api..")
                .layer("wire")
                .definedBy("io.kerf.contract.wire")
                .layer("grpc")
                .definedBy("io.kerf.contract")
                .layer("conformance")
                .definedBy("io.kerf.contract.conformance")
                .layer("nvml")
                .definedBy("io.kerf.nvml")
                .layer("nvidia parts")
                .definedBy("io.kerf.adapter.nvidia.*")
                .layer("nvidia")
                .definedBy("io.kerf.adapter.nvidia")
                .layer("mxsml")
                .definedBy("io.kerf.adapter.metax.mxsml")
                .layer("metax")
                .definedBy("io.kerf.adapter.metax")
                .layer("amd")
                .definedBy("io.kerf.adapter.amd")
                .whereLayer("cdi")
                .mayNotAccessAnyLayer()
                .whereLayer("api")
                .mayOnlyAccessLayers("cdi")
                .whereLayer("wire")
                .mayOnlyAccessLayers("api", "cdi")
                .whereLayer("grpc")
                .mayOnlyAccessLayers("wire", "api", "cdi")
                .whereLayer("conformance")
                .mayOnlyAccessLayers("grpc", "wire", "api", "cdi")
                .whereLayer("nvml")
                .mayNotAccessAnyLayer()
                .whereLayer("nvidia parts")
                .mayOnlyAccessLayers("nvml", "api", "cdi")
                .whereLayer("nvidia")
                .mayOnlyAccessLayers("nvidia parts", "nvml", "grpc", "api", "cdi")
                .whereLayer("mxsml")
                .mayNotAccessAnyLayer()
                .whereLayer("metax")
                .mayOnlyAccessLayers("mxsml", "grpc", "api", "cdi")
                .whereLayer("amd")
                .mayOnlyAccessLayers("grpc", "api", "cdi")
                .check(CLASSES);
    }

    @Test
    void onlyTheBindingsUseJnaAndOnlyAnAdaptersMainTheServer() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.kerf.nvml", "io.kerf.adapter.metax.mxsml")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("com.sun.jna..")
                .check(CLASSES);
        noClasses()
                .that()
                .resideInAPackage("io.kerf.adapter..")
                .and()
                .doNotHaveSimpleName("Main")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.kerf.contract..", "io.grpc..")
                .check(CLASSES);
    }

    @Test
    void noPackagesFormACycle() {
        slices().matching("io.kerf.(**)").should().beFreeOfCycles().check(CLASSES);
    }
}
