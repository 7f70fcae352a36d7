<?xml version="1.0" encoding="UTF-8"?>
<!-- Publish mxbridge with `make publish`, then here: mvn -q compile exec:exec -Dexport=/path/to/clicks.export -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>scoring-service</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <export>clicks.export</export>
    <!-- 0 takes any free port. -->
    <port>8080</port>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.mxbridge</groupId>
      <artifactId>mxbridge-serve</artifactId>
      <version>0.1.0</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.5.0</version>
        <configuration>
          <executable>${java.home}/bin/java</executable>
          <arguments>
            <argument>-classpath</argument>
            <classpath/>
            <argument>example.ScoringService</argument>
            <argument>${export}</argument>
            <argument>${port}</argument>
          </arguments>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
