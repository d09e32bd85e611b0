<!-- Only fetches the jars that Send.java runs with. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>etlog</groupId>
  <artifactId>e2e-producers</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>io.openlineage</groupId>
      <artifactId>openlineage-java</artifactId>
      <version>1.53.0</version>
    </dependency>
  </dependencies>
</project>
